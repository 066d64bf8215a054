"""The colours of every picture: Okabe and Ito's set, which stays distinct under colour blindness."""

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, MUTED, FAINT = "#1d2733", "#5b6673", "#e3e7ec"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK)
