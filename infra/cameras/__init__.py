"""Readers for what infrared cameras and their software write."""

from .video import read_video

__all__ = ["read_video"]
