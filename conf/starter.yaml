# The starter model: `make starter`. Narrower than the paper's, so that it fits in 10 MB.
embedding_size: 88
hidden_size: 48
dropout: 0.3
word_dropout: 0.3
label_smoothing: 0.05
batch_size: 128
epochs: 3
learning_rate: 0.003
embedding_learning_rate: 0.005
averaged_epochs: 0.3
bfloat16: true
stopping_share: 0.02
calibration_share: 0.12
# Far under 2%: most held-out reviews come from two easy sites, and the rate must hold on sites never seen.
false_alarm_rate: 0.004
