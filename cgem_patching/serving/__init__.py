"""A patch behind HTTP, after MLflow's scoring convention. It needs the extra `serve`."""
