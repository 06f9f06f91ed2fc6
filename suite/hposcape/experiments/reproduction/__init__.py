"""The tables of Pushak and Hoos (2022), recomputed."""
