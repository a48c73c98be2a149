"""Private. Sets of values, boxes, volumes and the rows that fall in them."""
