# The starter model: `make starter`. docs/starter.md says what each step is for.
variation: &variation
  # Each source's part of the fakes that are drawn.
  source_weights: {biscope: 0.14, l2r: 0.14, salminen: 0.27, maide-up: 0.05, model-written: 0.34, generated: 0.06}
  # Genuine reviews are drawn by the root of their site's size, times this, so that each subject has as many as fakes.
  site_weights: {booking: 4, yelp: 3.5, opentable: 2.5, imdb: 1.5, steam: 1.5, tripadvisor-attractions: 1.5}
  most_tokens: 280
  excerpt_share: 0.45
  joined_share: 0.08
  resubject_share: 0.3
  typo_share: 0.4
  unpunctuated_share: 0.1
teaching:
  model: distilbert/distilroberta-base
  # Short, to spare time. Nothing is joined, so that a trial run can leave out all that comes from a site.
  variation: {<<: *variation, most_tokens: 72, excerpt_share: 0.4, joined_share: 0, resubject_share: 0.1, typo_share: 0.2}
  examples: 22400
  batch_size: 32
  learning_rate: 0.0001
  frozen_layers: 2
labelled_examples: 80000
taught_examples: 40000
mimicry: {epochs: 4, learning_rate: 0.003}
teacher_say: 0.8
temperature: 1.5
folds:
  - {sites: [opentable, steam, amazon-clothing], writers: [glm]}
  - {sites: [booking, imdb, google-maps], writers: [llama-3-70b, gpt-4o]}
  - {sites: [yelp, tripadvisor-attractions, amazon-kindle]}
settings:
  batch_size: 64
  epochs: 1
  learning_rate: 0.001
  embedding_learning_rate: 0
  label_smoothing: 0.02
  balance_classes: false
  word_dropout: 0
  dropout: 0.1
  averaged_epochs: 0.3
ngram_weight: 1
false_alarm_rate: 0.006  # so that the worst site that was left out stays well under 2%
