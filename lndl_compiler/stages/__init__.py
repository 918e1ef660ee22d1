"""The stages that `Compiler` runs, one at a time, under the names that lionagi gives them."""
