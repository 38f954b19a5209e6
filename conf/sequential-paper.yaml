# A stack as published. The paper's sizes, dropouts and optimiser are the defaults for any stack.
architecture: cnn
bfloat16: true
