# Sentences from Universal Dependencies English-EWT (CC BY-SA 4.0), labelled by its annotators. Not bundled.
description: Which part of speech is "well"? Only the words up to it are heard.
engine: compiled

nodes:
  word:  {names: from-data, half_life: 2, learn: []}
  sense: {names: from-data}

links:
  - {from: word, to: sense, weight: 0}

inputs: [word]
outputs: [sense]

examples:
  file: well-ewt/well.tsv
  quoted: false
  text: tokens
  position: token_index
  window: [10, 0]
  features: [word, capitals]
  target: label

train: {rule: adagrad, loss: softmax, learn: [weight, offset], rate: 0.5, shuffle: true, max_passes: 20}

test: {folds: 5}
