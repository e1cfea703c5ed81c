"""Speed against peers, side by side in one run: `make bench`, or `make bench ONLY=bleu`."""
