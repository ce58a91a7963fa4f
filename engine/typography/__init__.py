"""From strings to placed outlines: fonts, formulas, live numbers and layout."""
