# The starter model: `make starter`. docs/starter.md says what each step is for.
teaching:
  variation:
    # Each source's part of the fakes that are drawn.
    source_weights: {biscope: 0.17, l2r: 0.18, salminen: 0.32, maide-up: 0.07, model-written: 0.26}
    # Genuine reviews are drawn by the root of their site's size, times this, so that each subject has as many as fakes.
    site_weights: {booking: 4, yelp: 3.5, opentable: 2.5, imdb: 1.5, steam: 1.5, tripadvisor-attractions: 1.5}
    excerpt_share: 0.45
    joined_share: 0.08
    resubject_share: 0.3
    typo_share: 0.4
    unpunctuated_share: 0.1
  teacher_examples: 0  # No teacher: one wants a GPU.
  student_examples: 240000
  temperature: 1.5
trial_share: 0.45
folds:
  - {sites: [opentable, steam, amazon-clothing], writers: [glm]}
  - {sites: [booking, imdb, google-maps], writers: [llama-3-70b, gpt-4o]}
  - {sites: [yelp, tripadvisor-attractions, amazon-kindle]}
settings:
  batch_size: 64
  epochs: 1
  learning_rate: 0.003
  embedding_learning_rate: 0
  label_smoothing: 0.02
  balance_classes: false
  ngram_weight: 1.5
  word_dropout: 0
  dropout: 0.1
  averaged_epochs: 0.3
  false_alarm_rate: 0.006  # so that the worst site that was left out stays well under 2%
