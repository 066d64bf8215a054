# Do six bits read the same in both directions? The paper could not teach this to its networks, and this
# one fails too: a single sine cannot be near 1 for the 8 palindromes and near 0 for all 56 others.
# `palindrome` and `palindrome-hidden` succeed.
description: The paper's kind of network fails to recognise palindromes.

nodes:
  bit: {size: 6, resting_bias: pi/12, connection_bias: {uniform: [-pi, pi]}}
  palindrome: {resting_bias: 0.5, connection_bias: 0.5}

links:
  - {from: bit, to: palindrome}

inputs: [bit]
outputs: [palindrome]

examples: {file: data/palindromes.tsv, inputs: bit*, target: [palindrome]}

# At this tolerance every answer would be on the right side of 1/2.
train: {rule: paper, learn: [connection_bias], rate: 0.3, momentum: 0.2, tolerance: 0.5, max_passes: 200}
