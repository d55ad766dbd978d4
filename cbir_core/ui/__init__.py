"""What the pages share. This is the only Streamlit inside the package."""
