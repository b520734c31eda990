"""Drawing only: these take plain values, post messages and know no protocol."""
