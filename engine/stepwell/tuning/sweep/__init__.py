"""Try many tunings on recordings, and write the best one down."""
