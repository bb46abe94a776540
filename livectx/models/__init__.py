"""Language models: a provider to a module, with its prices, errors and where its data goes."""
