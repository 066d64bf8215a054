# A recurrent network learns the Reber grammar by predicting each next symbol.
#
# What may follow a T, S, X, V or P depends on the path that led there, so the present symbol is not
# enough. The hidden nodes hear themselves one step later, and that is all the memory there is.
#   flavornet sweep reber --plot reber.png --out reber.csv
description: "A study: a recurrent network learns the Reber grammar, and one without feedback does not."
engine: compiled

nodes:
  symbol: {names: &symbols [B, T, S, X, V, P, E], flavor: linear, learn: []}
  hidden: {size: 12, flavor: tanh}
  next:   {names: *symbols, flavor: linear}

links:
  - {from: symbol, to: hidden}
  - {from: hidden, to: hidden, delay: 1, name: feedback}
  - {from: hidden, to: next}

inputs: [symbol]
outputs: [next]

# 400 different strings, made by flavornet.experiments.tasks.reber. `legal` is for scoring alone.
examples: {file: data/reber.tsv, sequence: string, at: at, input: symbol, target: next, legal: legal}

train: {rule: adagrad, loss: softmax, learn: [weight, offset], rate: 0.02, shuffle: true, max_passes: 10}

test: {split: 0.5}

# The control has none of the feedback links.
study:
  seeds: 10
  vary:
    train.max_passes: [0, 1, 2, 3, 5, 10]
    links.feedback.pattern: [all, {random: 0}]
  plot:
    x: train.max_passes
    y: test_legal
    by: links.feedback.pattern
    by_label: feedback links
    x_label: training passes
    y_label: share of predictions that are legal
