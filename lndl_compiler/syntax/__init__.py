"""From a reply to its AST: fences, repairs and the Lark parser."""
