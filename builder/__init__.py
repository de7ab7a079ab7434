"""Turns solutions/ into exercises, and the chapters into the site and its Colab notebooks."""
