"""From an AST to a validated value: target shapes, binding, coercion and validation."""
