method: beam
