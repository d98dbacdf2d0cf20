// Its event marks a moment in a queue.
KERNEL(mark, Offset) {}
