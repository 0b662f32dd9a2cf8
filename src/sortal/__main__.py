from sortal._apps.command import main

main()
