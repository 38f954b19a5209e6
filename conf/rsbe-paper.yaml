# RSBE as published. The sizes and dropouts are Table 6's, and are the defaults; the doctor task uses dropout 0.4.
architecture: rsbe
# The paper used fastText's Wikipedia vectors: give their file with --vectors to do the same.
vectors: hf:FacebookAI/roberta-base
batch_size: 16
patience: 2
bfloat16: true
