# As features, with a CNN over the characters.
name: characters
characters: true
