# How long a pause can "water ... well" bear? Each simulated subject learns the two phrases with no pause
# and is then tested at every pause, with a little noise for the fading cue to sink into.
#   flavornet sweep forgetting --plot forgetting.png --out forgetting.csv
description: 'A study: accuracy on "water well" against the pause, for several half-lives.'

nodes:
  word:  {names: [water, eat, well], half_life: 2}
  sense: {names: [noun, adverb], bounded: true}

links:
  - {from: word, to: sense, weight: {uniform: [-0.5, 0.5]}}

inputs: [word]
outputs: [sense]

examples:
  - &water {text: water well, target: noun}
  - &eat {text: eat well, target: adverb}

train: {learn: [weight], loss: softmax, rate: 0.3, max_passes: 50}

test:
  gap: 4
  noise: {sense: 0.2}
  # Each trial gets noise of its own.
  examples: [*water, *eat, *water, *eat, *water, *eat, *water, *eat, *water, *eat]

# The half-life needs a new training for each value. The gap touches only the test, and needs none.
study:
  seeds: 200
  vary:
    nodes.word.half_life: [1, 2, 4, 8]
    test.gap: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]
  plot:
    x: test.gap
    y: test_accuracy
    by: nodes.word.half_life
    by_label: half-life
    x_label: pause before "well"
    y_label: accuracy
