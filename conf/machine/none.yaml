description: no machine; source=none trains a first model, with no teacher
