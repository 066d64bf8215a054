# Which "bass", which "close", which "lead"? One network learns the senses of 162 English homographs.
#
# The words on each side are heard from far to near, and the word in question last. The hidden nodes
# remember at different speeds, so some hold only the neighbours and others the whole sentence.
#
# The data is the Wikipedia homograph corpus of Gorman, Mazovetskiy and Nikolaev (2018), labelled by
# their annotators. It is not bundled. With only its training files at hand, hold some of those out:
#   flavornet run homographs --set 'examples.file=train/*.tsv' --set test.split=0.1
description: Tells the senses of English homographs from their sentences (needs the public corpus).
engine: compiled

nodes:
  word:   {names: from-data, learn: []}
  memory: {size: 128, half_life: {geometric: [0.2, 4]}}
  sense:  {names: from-data}

links:
  - {from: word, to: memory, weight: {uniform: [-0.05, 0.05]}}
  - {from: memory, to: sense}

inputs: [word]
outputs: [sense]

examples:
  file: WikipediaHomographData/data/train/*.tsv
  source: &source Get it with "git clone https://github.com/google-research-datasets/WikipediaHomographData".
  text: sentence
  start: start
  end: end
  offsets: bytes
  window: 10
  features: [word, suffix, capitals]
  min_count: 2
  target: wordid
  senses: own  # "bass" is never offered the senses of "close"

train:
  rule: adagrad
  loss: softmax
  learn: [weight, offset]
  rate: 0.05
  shuffle: true
  max_passes: 12

test:
  file: WikipediaHomographData/data/eval/*.tsv
  source: *source
