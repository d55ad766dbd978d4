"""Plotly figures from plain data. Nothing here knows Streamlit."""
