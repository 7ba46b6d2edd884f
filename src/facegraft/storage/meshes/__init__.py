"""A face as the surfaces that other programs show and animate."""
