"""What each entity, such as a card or a shop, had done before a row."""
