"""Tables in, Plotly figures out. Nothing here imports Streamlit or torch."""
