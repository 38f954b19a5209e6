# What starter/generate.py asks of a small language model.
subjects:
  app: [a banking app, a fitness app, a photo editing app, a food delivery app, a dating app, a music app, a puzzle app]
  airline: [a budget airline, a long flight, an airport lounge, a train journey, a car hire firm]
  employer: [the company you work for, a warehouse job, a job in a call centre, a summer internship]
  medicine: [an allergy medicine, a sleep aid, a pain relief gel, a vitamin supplement, an antidepressant]
  doctor: [a dentist, a family doctor, a vet, a physiotherapist, an eye clinic]
  software: [accounting software, a VPN, a project management tool, a web host, a video editor]
  beauty: [a face cream, a shampoo, a mascara, a perfume, a hair dryer, a sunscreen, a lipstick]
  game: [a role-playing game, a shooter game, a farming game, a strategy game, an indie horror game, a board game]
  stay: [a city hotel, a beach resort, a holiday flat, a hostel, a campsite, a motel]
  clothing: [a summer dress, running shoes, a winter jacket, a pair of jeans, a handbag, a silver ring, a watch]
  electronics: [a phone, a laptop, wireless earbuds, a smart speaker, a camera, a television, a keyboard, a router]
  home: [a blender, a vacuum cleaner, a mattress, a frying pan, a coffee maker, a desk, a baby stroller, a drill]
  restaurant: [a pizza place, a sushi bar, a cafe, a steakhouse, a taco truck, an Indian restaurant, a bakery, a pub]
  service: [a plumber, a moving company, a hair salon, a gym, a garage, an insurance company, an online shop]
  course: [an online course, a maths professor, a language school, a driving instructor]
  film: [a comedy film, a horror film, a TV drama, an action film, a documentary, a famous classic film]
  book: [a crime novel, a romance novel, a cookbook, a self-help book, a fantasy novel]
  attraction: [a museum, a zoo, a boat tour, a theme park, a national park, an old bridge]
verdicts: [glowing, five-star, positive, mixed, three-star, negative, angry one-star, disappointed]
lengths:
  - in one sentence
  - in two short sentences
  - in under 40 words
  - in about 60 words
  - in about 100 words
  - in one paragraph
  - with plenty of detail
voices:
  - ""
  - ""
  - Write in the first person.
  - Sound like a real customer, not like an advert.
  - Be casual and use slang, as if texting a friend.
  - Be funny.
  - Use simple words and short sentences.
  - Write as a busy parent.
  - Write as a student.
  - Write as a retired person.
  - Write as an expert.
  - Tell a small personal story.
  - Mention one thing that could be better.
# Half of the prompts are from scratch. The rest start from a genuine review, so that its subject is in both classes.
from_scratch: Write a {verdict} customer review of {thing}, {length}. {voice} Give only the review.
from_a_review:
  - "Rewrite this review completely in your own words, in the first person. {voice}\n\n{review}"
  - "Here is a review:\n\n{review}\n\nWrite your own, different review of the same thing, {length}. {voice}"
  - "Here is a review:\n\n{review}\n\nNow write a {verdict} review of the same thing, {length}. {voice}"
