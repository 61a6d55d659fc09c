# Invented sentences that ship with the project; see data/README.md.
name: sample
