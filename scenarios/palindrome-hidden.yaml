# Palindromes of six bits with hidden sine nodes, which the paper leaves for further study.
description: Hidden sine nodes recognise palindromes.
engine: compiled

nodes:
  bit:        {size: 6, flavor: linear, learn: []}
  hidden:     {size: 4}
  palindrome: {flavor: logistic, learn: [offset]}

links:
  - {from: bit, to: hidden, weight: {uniform: [-1, 1]}}
  - {from: hidden, to: palindrome}

inputs: [bit]
outputs: [palindrome]

examples: {file: data/palindromes.tsv, inputs: bit*, target: [palindrome]}

train: {rule: adam, learn: [weight, offset], rate: 0.03, tolerance: 0.1, max_passes: 3000}
