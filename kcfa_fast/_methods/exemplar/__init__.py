"""The methods of Ogawa and Haseyama's two papers, and Criminisi's, which they are measured against."""
