from sortal._cli import main

main()
