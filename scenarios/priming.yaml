# Semantic priming: "nurse" is recognised more readily after "doctor" than after "bread".
#
# Each simulated subject learns to name eight words, heard alone or after an associate. In the test a
# prime comes some milliseconds before the target, and what is left of it helps or hinders.
#   flavornet sweep priming --plot priming.png --out priming.csv
# Without memory there is no effect:  flavornet sweep priming --set nodes.word.half_life=0 --plot none.png
description: "A study: related against unrelated primes over the gap, intact and lesioned."
time_unit: ms
gap: 250

nodes:
  word:    {names: &words [doctor, nurse, bread, butter, cat, dog, king, queen], flavor: linear, half_life: 300}
  # Monotonic flavors: a sine that wraps around could turn more evidence into less.
  meaning: {size: 24, flavor: tanh}
  named:   {names: *words, flavor: linear}

links:
  - {from: word, to: meaning}
  - {from: meaning, to: named}

inputs: [word]
outputs: [named]

examples:
  - {text: doctor nurse, target: nurse}
  - {text: nurse doctor, target: doctor}
  - {text: bread butter, target: butter}
  - {text: butter bread, target: bread}
  - {text: cat dog, target: dog}
  - {text: dog cat, target: cat}
  - {text: king queen, target: queen}
  - {text: queen king, target: king}
  - {text: doctor, target: doctor}
  - {text: nurse, target: nurse}
  - {text: bread, target: bread}
  - {text: butter, target: butter}
  - {text: cat, target: cat}
  - {text: dog, target: dog}
  - {text: king, target: king}
  - {text: queen, target: queen}

train: {learn: [weight], loss: softmax, rate: 0.02, max_passes: 40}

test:
  lesions:
    - {nodes: meaning, share: 0}  # each subject loses nodes of its own
  examples:
    - {text: doctor nurse, target: nurse, tags: {prime: related, item: nurse}}
    - {text: bread nurse, target: nurse, tags: {prime: unrelated, item: nurse}}
    - {text: bread butter, target: butter, tags: {prime: related, item: butter}}
    - {text: cat butter, target: butter, tags: {prime: unrelated, item: butter}}
    - {text: cat dog, target: dog, tags: {prime: related, item: dog}}
    - {text: king dog, target: dog, tags: {prime: unrelated, item: dog}}
    - {text: king queen, target: queen, tags: {prime: related, item: queen}}
    - {text: doctor queen, target: queen, tags: {prime: unrelated, item: queen}}

study:
  seeds: 40
  per_example: true
  vary:
    test.gap: [50, 100, 200, 300, 500, 1000, 2000]
    test.lesions.0.share: [0, 0.4]
  plot:
    x: test.gap
    y: target_output
    by: [prime, test.lesions.0.share]
    by_label: prime, share lesioned
    x_label: gap from prime to target (ms)
    y_label: probability of naming the target
