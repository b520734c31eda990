"""The worldserver's SOAP console: names, the server's health, and remedies."""
