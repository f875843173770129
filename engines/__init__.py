"""The rating log, trust engines, risk engines and the policies that pair them."""
