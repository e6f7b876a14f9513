"""Asking models through Inspect, which is optional. Import these modules only where they are used."""
