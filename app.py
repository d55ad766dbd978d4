"""Search by picture, and see why two pictures match. Start it with `streamlit run app.py`."""

from cbir_core.ui.frame import navigate

navigate()
