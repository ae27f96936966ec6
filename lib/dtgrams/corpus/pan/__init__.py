"""The file layouts of the PAN shared tasks on authorship analysis."""
