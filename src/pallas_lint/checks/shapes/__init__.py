"""Operations that do not take the shapes or dtypes of their operands."""
