"""The dense ops that let a graph score and rank what the others give."""
