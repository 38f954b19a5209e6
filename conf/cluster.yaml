# For hundreds of thousands of labelled reviews on several workers.
# The batch is global. Keep at least 64 reviews a worker, or adding up gradients takes much of each step.
batch_size: 256
learning_rate: 0.003
embedding_learning_rate: 0.01
epochs: 10
patience: 2
dropout: 0.3
word_dropout: 0.3
label_smoothing: 0.05
averaged_epochs: 0.3
