"""The connected clusters, their credentials, and the clients made from them."""
