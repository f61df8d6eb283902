"""Speaker models: MLLR, MAP, Baum-Welch and the pooled models."""
