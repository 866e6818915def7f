"""The geolocation task. Its views are the error distance and each granularity of place, such as city or country."""
