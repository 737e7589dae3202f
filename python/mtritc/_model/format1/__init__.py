"""What the AutoMTR in a model file of format 1 predicts by. Nothing fits such a model now."""
