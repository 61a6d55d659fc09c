"""From spans as annotation tools write them to spans on their texts."""
