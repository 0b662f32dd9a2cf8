"""How often is Sortal right, from the names alone?"""
