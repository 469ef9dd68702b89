"""Operations on many boxes, other than greedy NMS."""
